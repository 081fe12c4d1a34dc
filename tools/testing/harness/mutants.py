def run(*a): pass
