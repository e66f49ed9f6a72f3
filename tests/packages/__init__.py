"""Each way of installing release-gc, from outside the checkout, down to removing a real leftover."""
