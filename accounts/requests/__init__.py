"""Account requests, from the form to the decision."""
