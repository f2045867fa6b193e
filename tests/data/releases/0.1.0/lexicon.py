"""The task model of the stored runs. They record this file's hash, so it never changes."""

GOOD, BAD = {"warm", "funny", "clever", "lovely"}, {"cold", "dull", "silly", "ugly"}


def classify(texts):
    words = [text.lower().split() for text in texts]
    balances = [sum((word in GOOD) - (word in BAD) for word in text) for text in words]
    return [[0.25, 0.75] if balance > 0 else [0.75, 0.25] for balance in balances]
