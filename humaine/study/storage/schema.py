"""The tables as they are today. Any change here needs a migration. Times are Unix seconds."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

items = Table(
    "items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("settings", JSON, nullable=False),
    Column("image", LargeBinary),
    Column("origin", Text, nullable=False),  # file, dropped (from the file) or added
    Column("paused", Boolean, nullable=False),
    Column("outage", Text),  # why the service itself paused a model
    Column("outage_since", Double),
)

raters = Table(
    "raters",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("source", Text, nullable=False),  # api, link, prolific or preview
    Column("key", Text, unique=True),  # the secret in the address of a participant's pages
    Column("session_id", Text),
    Column("study_id", Text),
    Column("groups", JSON, nullable=False),
    Column("status", Text, nullable=False),  # active, finished, excused, stopped, removed or full
    Column("llm_calls", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    # These four are null in rows from before version 3.
    Column("earlier_sessions", JSON(none_as_null=True)),  # submissions that session_id replaced
    Column("consent_version", Integer),  # of the text that they agreed to
    Column("removed_by", Text),  # researcher or monitor
    Column("former_status", Text),  # what to go back to, if they are let back in
    sqlite_autoincrement=True,  # The log of pairs remembers an erased id, so none is used twice.
)

assignments = Table(
    "assignments",
    metadata,
    Column("id", Text, primary_key=True),
    Column("rater", Integer, ForeignKey("raters.id"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("item_a", Text, nullable=False),
    Column("item_b", Text, nullable=False),
    Column("probability", Double, nullable=False),
    Column("topic", Text),  # or the API's prompt_id
    Column("status", Text, nullable=False),  # open, voted, expired or cancelled
    Column("votes", JSON(none_as_null=True)),  # an outcome or a grade for each dimension
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("voted_at", Double),
    Column("instructions_version", Integer),  # of the text above the pair, when it was voted on
    UniqueConstraint("rater", "number"),
    Index("assignments_due", "status", "expires_at"),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, ForeignKey("assignments.id"), nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("pasted", Integer, nullable=False),
    Column("status", Text, nullable=False),  # pending, answered, flagged or failed
    Column("reply_a", Text),
    Column("reply_b", Text),
    Column("verdict", Text),  # ok, unavailable, or the rule that was broken
    Column("judged_by", Text),  # rules or judge
    Column("overruled", Boolean, nullable=False),
    Column("failure", Text),
    Column("created_at", Double, nullable=False),
    Column("alive_at", Double),  # when its worker last said that it was still answering
    Column("setback", Text),  # how it failed: fault, silence, declined, or final for its pair
    Column("leak", Boolean),  # These three are null in turns from before version 2.
    Column("cut_a", Boolean),
    Column("cut_b", Boolean),
    Column("name_shown_a", Boolean),  # These two are null in turns from before version 3.
    Column("name_shown_b", Boolean),
    sqlite_autoincrement=True,
)

# What the votes and the intake answers were asked, so that it cannot change under them.
asked = Table(
    "asked",
    metadata,
    Column("kind", Text, primary_key=True),  # dimension or axis
    Column("name", Text, primary_key=True),
    Column("wording", JSON, nullable=False),
)

# Each consent text and each text of instructions that has been served.
texts = Table(
    "texts",
    metadata,
    Column("kind", Text, primary_key=True),  # consent or instructions
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("text", Text, nullable=False),
    Column("since", Double, nullable=False),
)

# Prolific links that are closed. Their owners never consented, so only a hash is kept.
sent_back = Table(
    "sent_back",
    metadata,
    Column("link", Text, primary_key=True),
    Column("reason", Text, nullable=False),  # full or declined
)

# Dashboard sessions that were ended before their time.
signed_out = Table(
    "signed_out",
    metadata,
    Column("session", Text, primary_key=True),
    Column("until", Double, nullable=False),
)

# The pair selector's log. Numbers are given under the study's lock, so they commit in order.
events = Table(
    "events",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("rater", Integer),
    Column("body", Text, nullable=False),
)

# One row.
totals = Table(
    "totals",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("llm_calls", Integer, nullable=False),
)

# One row: the latest fit, and who is making the next.
report = Table(
    "report",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("lease", Text),
    Column("leased_until", Double, nullable=False),
    Column("basis", Text),  # changes whenever what would be fitted does
    Column("fitted_at", Double),
    Column("comparisons", Integer),
    Column("leaderboard", JSON(none_as_null=True)),
    Column("page", Text),
    Column("problem", Text),
    Column("settled", JSON(none_as_null=True)),  # what that leaderboard settles, in sentences
    Column("careless", JSON(none_as_null=True)),  # raters who probably guess, for review
)
