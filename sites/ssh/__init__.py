"""Running commands on a cluster over SSH. No Django here."""
