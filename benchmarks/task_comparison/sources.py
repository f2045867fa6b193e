"""Where each of the paper's tasks lies in the corpora folder."""

from dataclasses import dataclass, field

from sensitivity.importing.options import ReadOptions

ANSWERING = {
    "name": "answering",
    "first_segment": "Question",
    "second_segment": "Sentence",
    "task_model": "cross-encoder/qnli-distilroberta-base",
    "label_map": {"LABEL_0": "entailment"},
    "labels": ["not_entailment", "entailment"],
}
"""QNLI's task, which is not built in."""


@dataclass(frozen=True)
class Source:
    name: str
    """As in the published table."""
    family: str
    task: str
    test: str
    train: str = ""
    """If empty: what is left of the test file, or cross-validation if nothing is."""
    ready: bool = False
    """Whether the task's default model serves, and was not trained on these sentences."""
    options: ReadOptions = field(default_factory=ReadOptions)
    encoder: str = ""
    """To fine-tune instead of the usual one."""
    epochs: int = 1
    """Two where the texts are few or short."""


_TEXT, _GLUE, _SYNTAX, _PARSING = "Text classification", "GLUE", "Syntax", "Parsing"
_LARGER = "distilbert/distilroberta-base"
_EWT = ("ewt/en_ewt-ud-dev.conllu", "ewt/en_ewt-ud-test.conllu")
_SUBJ = ReadOptions(encoding="cp1252", label_map={"0": "subjective", "1": "objective"})
_COLA = ReadOptions(header=False, quoting=False, text_column=4, label_column=2)
_QQP = ReadOptions(header=False, quoting=False, text_column=4, pair_column=5, label_column=6)

SOURCES = (
    Source("MPQA", _TEXT, "sentiment", "mpqa/mpqa.all", epochs=2),
    Source("Gym248", _SYNTAX, "reflexives", "syntaxgym/reflexive_prep_masc.json", ready=True),
    Source("Gym260", _SYNTAX, "reflexives", "syntaxgym/reflexive_src_masc.json", ready=True),
    Source("SST2", _GLUE, "sentiment", "sst2/dev.tsv", "sst2/stsa.binary.train", ready=True),
    Source("Tagging", _PARSING, "part-of-speech", *_EWT, epochs=2),
    Source("RTE", _GLUE, "entailment", "rte/val.jsonl", "rte/train.jsonl", ready=True),
    Source(
        "CoLA",
        _GLUE,
        "acceptability",
        "cola/in_domain_dev.tsv",
        "cola/in_domain_train.tsv",
        options=_COLA,
        encoder=_LARGER,  # the usual one was tuned for meaning, and this is about grammar
        epochs=2,
    ),
    Source("CR", _TEXT, "sentiment", "cr/custrev.all"),
    Source("Heads", _PARSING, "head-offset", *_EWT, epochs=2),
    Source("STS-B", _GLUE, "similarity", "stsb/dev.tsv", "stsb/train.tsv", ready=True),
    Source("Subj", _TEXT, "subjectivity", "subj/subj.all", options=_SUBJ),
    Source("MNLI", _GLUE, "nli", "mnli/mnli_matched", "mnli/mnli_mismatched", ready=True),
    Source("Labels", _PARSING, "dependency-label", *_EWT, epochs=2),
    # The default sentiment model was trained on SST-2, whose sentences come from this corpus.
    Source("MR", _TEXT, "sentiment", "mr/rt-polarity.all", options=ReadOptions(encoding="cp1252")),
    Source("WSC", _GLUE, "coreference", "wsc/val.jsonl", "wsc/train.jsonl", epochs=2),
    Source("QNLI", _GLUE, "answering", "qnli/dev.tsv", ready=True),
    Source("MRPC", _GLUE, "paraphrase", "mrpc/dev.tsv", "mrpc/train.tsv"),
    Source(
        "QQP", _GLUE, "paraphrase", "qqp/heldout_sample.tsv", "qqp/train_sample.tsv", options=_QQP
    ),
)
