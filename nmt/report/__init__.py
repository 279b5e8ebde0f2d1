"""Reporting results: comparisons between systems, score tables, model cards and the HTML report.

A verdict is the outcome of a significance test, such as "better" or "no clear difference". An
export is a system's CTranslate2 model, which is scored as if it were another system.
"""
