"""All that is one backend's own, in a folder that is named as its table is.

Each folder's `BACKEND` is a `target.backend.Backend`. The rest of mir-ls gets it from `backend_of`,
and imports nothing from here.
"""
