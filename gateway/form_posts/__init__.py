"""What holds for every form of the portal and the admin: it acts once, and nothing that was typed is lost."""
