"""What a repository knows: similar commits, conventions, process features, SZZ labels."""
