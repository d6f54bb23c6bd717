"""What a person does with lessons: browse, review, edit, merge and retract."""
