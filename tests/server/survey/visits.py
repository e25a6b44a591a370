"""What an operator and a participant do over HTTP."""


def invited(server, *users, guests=0):
    """The invitations' tokens."""
    body = {"user_ids": users, "guests": guests}
    links = server.call("POST", "/v1/survey/invitations", body)["links"]
    return [link["link"].removeprefix("/survey#") for link in links]


def visit(server, path, invitation, **body):
    """A participant's request, which has no key."""
    request = server.http.build_request(
        "POST", f"/v1/survey/{path}", json={"invitation": invitation, **body}
    )
    request.headers.pop("authorization", None)
    return server.http.send(request)
