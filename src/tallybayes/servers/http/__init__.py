"""A model behind HTTP, on Starlette and uvicorn."""
