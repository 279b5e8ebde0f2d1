"""The HTTP server of `nmt serve`, which answers LibreTranslate's API.

A request is admitted by `admission`, read by `parameters` and routed by `api`. Its text or file
becomes a document, whose segments share batches with those of other requests in `batching`.
Only `loading` needs torch: elsewhere, a model is anything that translates segments.
"""
