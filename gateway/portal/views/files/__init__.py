"""The pages of an account's workspace. Large uploads and all downloads go to the API, with the session."""
