"""Exact audits of proportionally fair clustering. `__init__.pyi` lists the public names."""

import lazy_loader

# Names load on first use, so that importing the package does not import Numba or scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
