"""The fast exact engine, which joins the error masks of the branches."""
