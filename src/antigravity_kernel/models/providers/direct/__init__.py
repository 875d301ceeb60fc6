"""Every service but Gemini, through pydantic-ai's direct model requests.

`route.py` and `provider.py` load quickly. The modules that import pydantic-ai take seconds, so
`provider.py` loads them on a thread when they are first needed.
"""
