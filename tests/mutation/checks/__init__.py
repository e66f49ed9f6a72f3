"""The conditions that stand between an object and its deletion: by file, the exact text and what replaces it."""


def never(condition):
    return condition, "False"


def always(condition):
    return condition, "True"


def skip(statement):
    return statement, "pass"
