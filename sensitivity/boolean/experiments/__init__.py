"""The lab's experiments. Torch is imported only by those that need a network, as they start."""

from sensitivity.boolean.experiments import (
    bound,
    conjecture,
    initialisation,
    learnability,
    parity,
)

EXPERIMENTS = {
    module.EXPERIMENT.name: module.EXPERIMENT
    for module in (bound, initialisation, learnability, parity, conjecture)
}
