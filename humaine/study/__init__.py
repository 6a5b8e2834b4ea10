"""The live study: its settings, storage, rules, pages and API.

`storage` runs steps in durable transactions. `raters`, `assignments`, `items` and `turns` hold the
steps, which know nothing of HTTP; `web` maps requests to them.
"""
