"""What a model asks to have drawn. It is undone and captured, and is in no digest."""
