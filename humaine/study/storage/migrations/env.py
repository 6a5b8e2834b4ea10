"""Alembic's entry point. The caller passes a connection, inside a transaction of its own."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
