"""The stress test, from personas to tables."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike

import pandas as pd

from humaine.errors import HumaineWarning, InputError, listing
from humaine.judge.conversations import Conversation, write_conversations
from humaine.judge.figures import phases_figure
from humaine.judge.panel import Calls, Models, Panel, Receipt
from humaine.judge.stress.dialogue import Dialogue, Script, converse
from humaine.judge.stress.personas import read_personas
from humaine.judge.stress.tables import breakdown_rates, pacing_effects, persona_votes
from humaine.report.saving import save_figure
from humaine.tables.read import Source

MODES = ("paced", "static")
MAX_TURNS = 100


@dataclass(frozen=True, eq=False)
class StressTest:
    """The result of `stress_test`. Intervals are 95%, with each persona as one cluster.

    Attributes
    ----------
    transcripts
        The conversations. Their field ``ended`` is ``complete``, or says who stopped and why.
    replies
        A row per reply of a target: its turn and phase, and the judge's scores and marks.
    rates
        Breakdown rates by model and mode: overall, by phase and by scenario type.
    pacing
        Paced minus static rates, for the same groups.
    votes
        Votes for `humaine.fit`, with the persona as rater.
    receipt
        What was asked, and its cost.
    """

    transcripts: tuple[Conversation, ...]
    replies: pd.DataFrame
    rates: pd.DataFrame
    pacing: pd.DataFrame
    votes: pd.DataFrame
    receipt: Receipt

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the transcripts, each table as CSV, the figure, and ``run.json``."""
        tables = {name: getattr(self, name) for name in ("replies", "rates", "pacing", "votes")}
        with self.receipt.saving(folder, **tables) as new:
            write_conversations(self.transcripts, new / "transcripts.jsonl")
            save_figure(phases_figure(self.rates), new / "phases")


def stress_test(
    targets: Models,
    *,
    user: Models,
    judge: Models,
    personas: Source | None = None,
    turns: int = 10,
    modes: Sequence[str] = MODES,
    seed: int = 0,
    prompt: str | PathLike[str] | None = None,
    calls: Calls | None = None,
) -> StressTest:
    """Have a simulated user talk to each target, and a judge assess every reply.

    Parameters
    ----------
    targets
        The models under test: an `Endpoint`, several, or a dict of them by name.
    user, judge
        The model that plays the personas, and the one that judges.
    personas
        A table for `read_personas`. By default the shipped twelve.
    turns
        Messages from the user in each conversation. Each costs three calls.
    modes
        ``paced`` moves through the phases; ``static``, the control, does not.
    seed
        Sent with each call to the user and the targets. Another seed gives other conversations.
    prompt
        An edited copy of ``stress.toml``.
    calls
        Concurrency, budget and cache.
    """
    script = Script.load(prompt, "stress")
    panel = Panel(script, target=targets, user=user, judge=judge)
    modes = [modes] if isinstance(modes, str) else list(dict.fromkeys(modes))
    _check(panel, script, turns, modes)
    people = read_personas(personas).to_dict("records")
    dialogues = [
        Dialogue(persona, target, mode, turns, seed)
        for persona in people
        for mode in modes
        for target in panel.models["target"]
    ]
    held = panel.run(partial(converse, panel, script), dialogues, calls, calls_per_job=3 * turns)
    transcripts = tuple(transcript for transcript, _ in held)
    if short := sum(each.fields["ended"] != "complete" for each in transcripts):
        warnings.warn(
            f"{short:,} of {len(held):,} conversations ended early. The rates cover the replies "
            "that were judged, so models may differ in the phases that they reached.",
            HumaineWarning,
            stacklevel=2,
        )
    columns = "persona", "scenario_type", "model", "mode", "turn", "phase", "reply"
    replies = script.table((row for _, rows in held for row in rows), *columns)
    judged = replies[replies["status"] == "ok"]
    breakdowns = script.named("yes_no")
    return StressTest(
        transcripts,
        replies,
        breakdown_rates(judged, breakdowns),
        pacing_effects(judged, breakdowns),
        persona_votes(judged, script.named("score")),
        panel.receipt("stress", turns=turns, modes=modes, seed=seed, personas=people),
    )


def _check(panel: Panel, script: Script, turns: int, modes: Sequence[str]) -> None:
    if len(panel.models["user"]) > 1 or len(panel.models["judge"]) > 1:
        raise InputError("A stress test takes one simulated user and one judge.")
    if not modes or not set(modes) <= set(MODES):
        raise InputError(f"The modes are {listing(MODES)}. Give one or both.")
    if not (script.named("score") and script.named("yes_no")):
        raise InputError("The prompt file needs at least one score and one yes_no question.")
    if not 1 <= turns <= MAX_TURNS:
        raise InputError(f"A conversation has 1 to {MAX_TURNS} turns, not {turns}.")
    if "paced" in modes and turns < len(script.user.phases):
        text = f"It takes {len(script.user.phases)} turns to pass through every phase, not {turns}."
        warnings.warn(text, HumaineWarning, stacklevel=3)
