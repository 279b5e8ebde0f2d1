"""The HTTP server of `nmt serve`, which answers LibreTranslate's API.

`application` routes a request, `admission` lets it in, `parameters` reads it and `api` answers it.
In `service`, its text or file becomes a document, and gets one of the `engines`. The document's
segments share batches with those of other requests in `batching`.
Only `loading` needs torch: elsewhere, a model is anything that translates segments.
"""
