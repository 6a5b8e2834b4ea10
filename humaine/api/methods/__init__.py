"""The methods of `Fit`, one topic to a module.

Each module has a subclass of `FitBase`, and `Fit` inherits from them all. A method only reads
its arguments and calls `ranking` or `evidence`, which do the work.
"""
