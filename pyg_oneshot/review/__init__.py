"""The review page: ``view`` reads the verdicts, ``store`` writes them, ``session`` keeps the
suggestions, and ``server`` serves all of it to the page in ``static``.
"""
