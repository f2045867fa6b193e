"""Judging the work: model scores, signals, peer verdicts, review and erasure."""
