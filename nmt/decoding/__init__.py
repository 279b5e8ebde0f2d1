"""Translating with a trained model.

`translator` is the entry point. `drafts` prepares each line and checks the model's output, and
`revision` decides which searches to run. `search` batches the sentences for `beam`, `sampling` or
`guided` search.
"""
