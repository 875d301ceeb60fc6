"""What a page shows, in the forms that a model can read: text, and a picture where there is one."""
