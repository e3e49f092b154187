"""What every other package needs: errors, validation, units and a few tools. It imports none of them."""
