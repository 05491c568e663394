"""Sparse documents against their precomputed distances, and embeddings in 384 dimensions.

Name the parts to run: documents, distances. By default all of them run.
"""

import sys

import numpy as np
from scipy.sparse import coo_array
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import cosine_distances
from timing import bounds, duration, header, row, timed

import propfair as pf


def tfidf_documents(n=3000, words=30_000, topics=20, seed=0):
    """Half of a document's words follow Zipf's law for all, and half that of its topic."""
    random = np.random.default_rng(seed)
    chances = 1 / np.arange(1, words + 1)
    owners = np.arange(n).repeat(random.integers(50, 300, n))
    ranks = random.choice(words, len(owners), p=chances / chances.sum())
    orders = np.array([random.permutation(words) for _ in range(topics)])
    topical = orders[random.integers(topics, size=n)[owners], ranks]
    used = np.where(random.random(len(owners)) < 0.5, ranks, topical)
    counts = coo_array((np.ones(len(used)), (owners, used)), (n, words)).tocsr()
    counts.indices, counts.indptr = counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
    return TfidfTransformer().fit_transform(counts)


def embeddings(n=20_000, dimension=384, topics=80, seed=0):
    """Unit vectors round topics of unequal size and spread, with a direction that all share."""
    random = np.random.default_rng(seed)
    means = random.normal(size=(topics, dimension)) + random.normal(size=dimension) / 2
    topic = random.choice(topics, n, p=random.dirichlet(np.full(topics, 3)))
    spreads = random.uniform(0.7, 1.3, topics)[topic, None]
    X = means[topic] + spreads * random.normal(size=(n, dimension))
    return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32)


def kmeans_labels(X, k):
    return KMeans(k, n_init=1, random_state=0).fit(X).labels_


def documents():
    X = tfidf_documents()
    labels, table = kmeans_labels(X, 20), cosine_distances(X)
    header("3,000 documents, k = 20", "sparse", "time", "precomputed", "time")
    for audit in (pf.audit_core, pf.audit_fjr):
        for loss in ("average", "max"):
            audit(table[:200, :200], labels[:200], loss=loss, metric="precomputed", time_limit=1)
            cells = []
            for data, metric in ((X, "cosine"), (table, "precomputed")):
                seconds, result = timed(
                    lambda: audit(data, labels, loss=loss, metric=metric, time_limit=30)  # noqa: B023
                )
                cells += [bounds(result), duration(seconds)]
            row(f"{audit.__name__}, {loss}", *cells)


def distances():
    instance = pf.Instance.from_points(embeddings(), metric="cosine")
    rows = instance.everyone
    instance.block(rows[:2], rows)  # compiles the kernel
    seconds, _ = timed(lambda: sum(block.size for _, block in instance.blocks(rows, rows)))
    header("20,000 embeddings", "time")
    row("all n² cosine distances, by blocks", duration(seconds))


if __name__ == "__main__":
    for part in (documents, distances):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
