"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "items",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("image", sa.LargeBinary),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("paused", sa.Boolean, nullable=False),
    )
    op.create_table(
        "raters",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("key", sa.Text, unique=True),
        sa.Column("session_id", sa.Text),
        sa.Column("study_id", sa.Text),
        sa.Column("groups", sa.JSON, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("llm_calls", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "assignments",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("rater", sa.Integer, sa.ForeignKey("raters.id"), nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("item_a", sa.Text, nullable=False),
        sa.Column("item_b", sa.Text, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("topic", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("votes", sa.JSON),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("voted_at", sa.Double),
        sa.UniqueConstraint("rater", "number"),
        sa.Index("assignments_due", "status", "expires_at"),
    )
    op.create_table(
        "turns",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "assignment", sa.Text, sa.ForeignKey("assignments.id"), nullable=False, index=True
        ),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("pasted", sa.Integer, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("reply_a", sa.Text),
        sa.Column("reply_b", sa.Text),
        sa.Column("verdict", sa.Text),
        sa.Column("judged_by", sa.Text),
        sa.Column("overruled", sa.Boolean, nullable=False),
        sa.Column("failure", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "events",
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("rater", sa.Integer),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "totals",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("llm_calls", sa.Integer, nullable=False),
    )
    op.create_table(
        "report",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("lease", sa.Text),
        sa.Column("leased_until", sa.Double, nullable=False),
        sa.Column("basis", sa.Text),
        sa.Column("fitted_at", sa.Double),
        sa.Column("comparisons", sa.Integer),
        sa.Column("leaderboard", sa.JSON),
        sa.Column("page", sa.Text),
        sa.Column("problem", sa.Text),
    )
    op.execute("INSERT INTO totals (id, llm_calls) VALUES (1, 0)")
    op.execute("INSERT INTO report (id, leased_until) VALUES (1, 0)")
