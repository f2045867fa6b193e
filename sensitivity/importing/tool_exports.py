"""From an annotation tool's export to a plain table, with one row and one label for each text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from sensitivity.engine.label_names import label_key
from sensitivity.importing.columns import choose_roles, find_column, holds_pairs
from sensitivity.importing.json_files import as_cell
from sensitivity.importing.labels import several_labels
from sensitivity.importing.layouts import LAYOUTS, NO_LAYOUT, Layout, Unreadable, Vote
from sensitivity.importing.paths import paths_of, with_column, with_paths
from sensitivity.importing.results import Problem, ReadError, Row, Table, listing, offering, quote
from sensitivity.importing.vocabulary import Vocabulary, name_key

_Votes = dict[int, list[Vote]]
"""By line."""


def as_plain_table(table: Table, *, pair: bool | None) -> Table:
    """A table that no known tool wrote stays as it is. `pair` is None if the task is new."""
    given = table.options
    if not (name := _recognise(table)):
        return table
    layout = LAYOUTS[name]
    table = _with_texts(table, layout, pair)
    if given.label_column == "" or given.label_file:
        return table
    votes, problems = _votes(table, layout)
    if not (question := _question(table, votes, name)):
        if problems and not given.label_column:
            raise ReadError(f"This looks like an export of {layout.tool}. {problems[0]}")
        return table
    votes = {
        line: [one for one in cast if one.question == question] for line, cast in votes.items()
    }
    problems += _several_labels(votes)
    bad = {problem.line for problem in problems}
    # Whoever names the label column gets the file's own rows, unless they name the layout too.
    as_it_is = bool(given.label_column and not given.layout and layout.same_text)
    key = "" if as_it_is else layout.same_text
    groups = _groups(table, [row for row in table.rows if row.line not in bad], key)
    cast = [[vote for row in group for vote in votes[row.line]] for group in groups]
    plain = replace(
        table,
        rows=[group[0] for group in groups],
        problems=[*table.problems, *problems],
        options=replace(table.options, label_column=question, layout=None if as_it_is else name),
    )
    plain = with_column(plain, question, map(_majority, cast))
    notices = [f"Read as an export of {layout.tool}.", *_notices(groups, cast)]
    if as_it_is:
        notices.append(f"To merge the answers about each text, choose the layout {name}.")
    return (plain if as_it_is else _own_columns(plain, layout)).noting(*notices)


def _recognise(table: Table) -> str | None:
    wish, columns = table.options.layout, set(table.columns)
    if wish is None:
        found = (name for name, layout in LAYOUTS.items() if layout.columns <= columns)
        return next(found, None) or ("prodigy" if _has_prodigys_answers(table) else None)
    if wish == NO_LAYOUT:
        return None
    if wish not in LAYOUTS:
        raise ReadError(f"Unknown layout {quote(wish)}. Use: {', '.join(LAYOUTS)} or {NO_LAYOUT}.")
    if lacking := LAYOUTS[wish].columns - columns - {LAYOUTS[wish].same_text}:
        raise ReadError(f"The layout {wish} needs the column {quote(min(lacking))}.")
    return wish


def _has_prodigys_answers(table: Table) -> bool:
    """Its hashes are often stripped before a file is passed on."""
    if "answer" not in table.columns or not {"label", "accept"} & set(table.columns):
        return False
    index = table.columns.index("answer")
    return {row.cells[index] for row in table.rows} <= {"accept", "reject", "ignore"}


def _with_texts(table: Table, layout: Layout, pair: bool | None) -> Table:
    """They are found by the usual rules, but only among the researcher's own data."""
    options, prefix = table.options, layout.texts
    table = with_paths(table, [one for one in paths_of(table) if prefix and one.startswith(prefix)])
    if options.text_column is not None:
        return table
    own = [index for index, name in enumerate(table.columns) if name.startswith(prefix)]
    data = Table(
        tuple(table.columns[index].removeprefix(prefix) for index in own),
        [row._replace(cells=tuple(row.cells[index] for index in own)) for row in table.rows],
        [],
        [],
        replace(options, pair_column=None, label_column="", id_column="", split_column=""),
    )
    try:
        roles = choose_roles(data, Vocabulary(), pair=holds_pairs(data) if pair is None else pair)
    except ReadError:
        if not prefix:
            raise
        if not own:
            raise ReadError(
                f"No column's name begins with {quote(prefix)}, as a text's does."
            ) from None
        names = listing([quote(table.columns[index]) for index in own], 20)
        raise ReadError(f"Choose the text column, or for pairs both, from: {names}.") from None
    first, second, *_ = (*(table.columns[own[index]] for index in roles.texts), None)
    return replace(
        table,
        options=replace(options, text_column=first, pair_column=options.pair_column or second),
    )


def _votes(table: Table, layout: Layout) -> tuple[_Votes, list[Problem]]:
    votes, problems = {}, []
    for row in table.rows:
        try:
            votes[row.line] = list(layout.votes(table.record(row)))
        except Unreadable as error:
            problems.append(Problem(row.line, str(error)))
        except (AttributeError, KeyError, TypeError, ValueError):
            problems.append(Problem(row.line, f"Its answers are not as {layout.tool} writes them."))
    return votes, problems


def _question(table: Table, votes: _Votes, name: str) -> str | None:
    """None if the label is to come from a column that holds no answers."""
    options = table.options
    asked = dict.fromkeys(one.question for cast in votes.values() for one in cast)
    found = [one for one in asked if one not in (options.text_column, options.pair_column)]
    if (wish := options.label_column) is not None:
        numbered = dict(zip(map(str, range(1, len(table.columns) + 1)), table.columns, strict=True))
        keys = name_key(numbered.get(str(wish), str(wish)))
        return next((one for one in found if name_key(one) == keys), None)
    if len(found) > 1:
        merging = f" Also choose the layout {name}, to merge the answers about each text." * bool(
            LAYOUTS[name].same_text
        )
        with offering(tuple(found)):
            raise ReadError(
                f"Choose the label column: {listing([*map(quote, found)], 20)}.{merging}"
            )
    return found[0] if found else None


def _names(vote: Vote) -> list[str]:
    return list(dict.fromkeys(as_cell(label)[0].strip() for label in vote.labels))


def _several_labels(votes: _Votes) -> Iterable[Problem]:
    for line, cast in votes.items():
        if names := next((names for names in map(_names, cast) if len(names) > 1), None):
            yield Problem(line, several_labels(names))


def _groups(table: Table, rows: Sequence[Row], key: str) -> list[list[Row]]:
    if key not in table.columns:
        return [[row] for row in rows]
    wishes = (key, table.options.text_column, table.options.pair_column)
    columns = [find_column(table.columns, wish) for wish in wishes if wish]
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.cells[index] for index in columns)].append(row)
    return list(groups.values())


def _tally(votes: Iterable[Vote]) -> Counter[str]:
    """Under the first spelling of each label."""
    tally, spellings = Counter[str](), dict[str, str]()
    for vote in votes:
        for name in _names(vote):
            tally[spellings.setdefault(label_key(name), name)] += vote.weight
    return tally


def _majority(votes: Sequence[Vote]) -> str:
    """The label with more votes than all others together, or none."""
    tally = +_tally(votes)
    return next((label for label, count in tally.items() if 2 * count > tally.total()), "")


def _notices(groups: Sequence[Sequence[Row]], cast: Sequence[Sequence[Vote]]) -> Iterable[str]:
    def lines(test: Callable[[Sequence[Vote]], object]) -> list[int]:
        return [group[0].line for group, votes in zip(groups, cast, strict=True) if test(votes)]

    def disputed(votes: Sequence[Vote]) -> bool:
        return len({(label_key(name), one.weight) for one in votes for name in _names(one)}) > 1

    found = {
        "Further answers about an earlier row's text, which were merged into that row": sorted(
            row.line for group in groups for row in group[1:]
        ),
        "Texts with an answer that was skipped, rejected or unfinished, and gives no label": lines(
            lambda votes: any(not one.labels or one.weight < 0 for one in votes)
        ),
        "Texts whose answers differ, which get the label of the majority or else none": lines(
            disputed
        ),
    }
    return [f"{what}: {len(at):,} (lines {listing(at)})." for what, at in found.items() if at]


def _own_columns(table: Table, layout: Layout) -> Table:
    """Without the tool's records, which name the people who answered."""
    wishes = [wish for wish in table.options.columns if wish]
    if not layout.texts or any(wish not in table.columns for wish in wishes):
        return table
    wanted = {*wishes, "id", "meta", "metadata", layout.same_text}
    kept = [
        n for n, name in enumerate(table.columns) if name in wanted or name.startswith(layout.texts)
    ]
    rows = [row._replace(cells=tuple(row.cells[n] for n in kept)) for row in table.rows]
    return replace(table, columns=tuple(table.columns[n] for n in kept), rows=rows)
