"""Unit propagation over a colouring: sets of colours that no clique has a member of each of.

Each such *clash* lowers the bound by one, as long as no two of them share a colour. A log has no
rule for this, so a search for a proof goes without.
"""

from propfair.bits import Bits, clear_bit, copy_bits, has_bit, lowest_bit
from propfair.compiled import lean_step

from .lanes import Integers

# The rows of `lists`. Colour c is MEMBERS[STARTS[c] : STARTS[c + 1]].
MEMBERS, STARTS, _COLOUR, _REASON, _LEFT, _QUEUE, _TRACED, _BLAMED, LISTS = range(9)
_LARGEST = 3  # members of a colour from which a clash is sought
_MISSES = 8  # colours that may lead to no clash, before the search gives up


@lean_step
def has_clashes(
    conflicts: Bits, open_: Bits, colours: int, wanted: int, words: int, sets: Bits, lists: Integers
) -> bool:
    """Whether `wanted` clashes turn up. `unused` has the members of the colours in none so far."""
    members, starts, blamed, unused = lists[MEMBERS], lists[STARTS], lists[_BLAMED], sets[0]
    copy_bits(unused, open_, words)
    for colour in range(colours):
        blamed[colour] = -1
        for place in range(starts[colour], starts[colour + 1]):
            lists[_COLOUR, members[place]] = colour
    misses = 0
    for size in range(1, _LARGEST + 1):
        for seed in range(colours - 1, -1, -1):
            place, end = starts[seed], starts[seed + 1]
            if end - place != size or not has_bit(unused, members[place]):
                continue
            while place < end and _fails(conflicts, members[place], colours, words, sets, lists):
                place += 1
            misses, wanted = misses + (place < end), wanted - (place == end)
            if wanted == 0 or misses == _MISSES:
                return wanted == 0
            for colour in range(colours if place == end else 0):
                if blamed[colour] == seed:
                    for member in range(starts[colour], starts[colour + 1]):
                        clear_bit(unused, members[member])
    return False


@lean_step
def _fails(conflicts: Bits, v: int, colours: int, words: int, sets: Bits, lists: Integers) -> bool:
    """Take v, and then the last member of any unused colour, until a colour has none left.

    If that happens, the colours that led there are blamed on the seed, which is v's colour.
    """
    members, starts, colour_of, reason = (
        lists[MEMBERS],
        lists[STARTS],
        lists[_COLOUR],
        lists[_REASON],
    )
    left, queue, alive = lists[_LEFT], lists[_QUEUE], sets[1]
    copy_bits(alive, sets[0], words)
    for colour in range(colours):
        left[colour] = starts[colour + 1] - starts[colour]
    seed = queue[0] = colour_of[v]
    head, tail = 0, 1
    while head < tail:
        cause = queue[head]
        for place in range(starts[cause], starts[cause + 1] if head else 0):
            v = members[place] if has_bit(alive, members[place]) else v
        head += 1
        for word in range(words):
            lost = alive[word] & conflicts[v, word]
            while lost:
                alive[word] ^= lost & -lost  # one at a time, so that whoever is out has a reason
                u, lost = 64 * word + lowest_bit(lost), lost & (lost - 1)
                colour, reason[u] = colour_of[u], cause
                left[colour] -= 1
                if left[colour] == 0:
                    _blame(colour, colours, seed, alive, lists)
                    return True
                queue[tail] = colour
                tail += (left[colour] == 1) & (colour != cause)
    return False


@lean_step
def _blame(empty: int, colours: int, seed: int, alive: Bits, lists: Integers) -> None:
    """Mark the empty colour, the colours that cost it its members, and so on back to the seed."""
    members, starts, reason = lists[MEMBERS], lists[STARTS], lists[_REASON]
    waiting, traced = lists[_QUEUE], lists[_TRACED]
    for colour in range(colours):
        traced[colour] = False
    waiting[0], traced[empty], count = empty, True, 1
    while count:
        count -= 1
        colour = waiting[count]
        lists[_BLAMED, colour] = seed
        for place in range(starts[colour], starts[colour + 1]):
            u = members[place]
            if not has_bit(alive, u) and not traced[reason[u]]:
                waiting[count], traced[reason[u]], count = reason[u], True, count + 1
