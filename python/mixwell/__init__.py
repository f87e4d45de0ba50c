"""Bayesian inference from a formula and a table.

>>> import mixwell as mw
>>> fit = mw.fit("y ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [1.1, 1.9, 3.2, 3.9, 5.2, 5.8]}, seed=1)
>>> round(float(fit.summary().loc["b[x]", "mean"]), 1)
1.0
"""

from ._compare import compare
from ._figure import Figure, plot_distributions
from ._fit import Fit, load, merge, plot, side_by_side
from ._groups import GroupFits
from ._native import VERSION, Error
from ._start import calibrate, fit, model_text, sample
from ._warnings import DataWarning, PriorWarning, SamplingWarning

__version__ = VERSION

__all__ = [
    "DataWarning",
    "Error",
    "Figure",
    "Fit",
    "GroupFits",
    "PriorWarning",
    "SamplingWarning",
    "calibrate",
    "compare",
    "fit",
    "load",
    "merge",
    "model_text",
    "plot",
    "plot_distributions",
    "sample",
    "side_by_side",
]
