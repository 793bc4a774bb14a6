"""The HTTP service: the Flask app, the WebSocket beside it, and the server that runs both."""
