"""Samplers and task models. Import these modules late: all but `function` load torch."""
