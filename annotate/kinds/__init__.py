"""The kinds of study. Each has a folder here, whose `rules.py` fills in `kinds.interface.Rules`.

Code that serves every kind asks `study.rules`, and never which kind a study is.
"""
