"""The HTTP server of `nmt serve`, which implements LibreTranslate's API.

A request passes through these modules:

- `application` routes it, and `admission` checks its origin, key and size.
- `parameters` parses it, and `api` builds the response.
- `service` turns its text or file into a document, and picks a model from `engines`.
- `batching` translates its segments together with those of other requests.

Only `loading` imports torch. For the other modules, a model is any `SegmentTranslator`.
"""
