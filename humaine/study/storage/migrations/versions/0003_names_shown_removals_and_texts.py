"""Names that were shown, who removed whom, submissions, and the texts that participants read."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("items", sa.Column("outage_since", sa.Double))
    op.add_column("raters", sa.Column("earlier_sessions", sa.JSON(none_as_null=True)))
    op.add_column("raters", sa.Column("consent_version", sa.Integer))
    op.add_column("raters", sa.Column("removed_by", sa.Text))
    op.add_column("raters", sa.Column("former_status", sa.Text))
    op.add_column("assignments", sa.Column("instructions_version", sa.Integer))
    op.add_column("turns", sa.Column("name_shown_a", sa.Boolean))
    op.add_column("turns", sa.Column("name_shown_b", sa.Boolean))
    op.add_column("report", sa.Column("settled", sa.JSON(none_as_null=True)))
    op.add_column("report", sa.Column("careless", sa.JSON(none_as_null=True)))
    op.create_table(
        "texts",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
    )
    op.create_table(
        "sent_back",
        sa.Column("link", sa.Text, primary_key=True),
        sa.Column("reason", sa.Text, nullable=False),
    )
