"""The forms of English questions. They hold grammar only: no graph's words, and no domain's.

A line is a weight and a template. `[a|b]` is a choice, and `{slot}` a property of
`Speaker`; `{x}` is what the step starts from. A form is used only if the step can fill it.
"""

ENTITY = """
    68 {x}
    4 the {x}
    12 [the|the|] {source} {x}
    4 the {x} {source}
    12 the {source} [named|called|with the name] {x}
"""

ROLE_PHRASE = """
    4 the {role} of {x}
    1.4 [a|||||] {role} of {x}
    0.4 the {role} [for|in|on] {x}
    6 {owner} 's {role}
    0.5 [the|] {name} {role}
"""

PHRASE = f"""{ROLE_PHRASE}
    5 [the|the|the||a] {{kind}} {{clause}}
    0.4 {{name}} {{undergoes.bare.participle}} {{kind}}
    1 the {{typed}} [of|of|in|from|for|with|by] {{x}}
    0.6 {{owner}} 's {{typed}}
    0.5 {{name}} {{typed}}
    0.001 the {{kind}} of {{x}}
"""

# What follows a noun: "written by X", "that X wrote".
CLAUSE = """
    3 {that} {predicate}
    1 {does.gerund} {x}
    3 [{undergoes.participle}|{undergoes.bare.participle}] by {x}
    2 [that|which|] {x} [{undergoes.present}|{undergoes.past}|has {undergoes.participle}]
    3 {is_} {x}
    0.8 [whose|whose|where the] {held} {be} {x}
    0.4 [with|having|that have] [a|the] {held} of {x}
    0.8 [with|with the|in the|of] {held} {x}
    0.4 [in|with|of|from] the {name} {held}
    1.5 [that|where|] {x} {be} {has_it}
    0.001 with {x}
"""

# What an answer does or is: "wrote X", "is the author of X".
PREDICATE = """
    3.2 [{does.base}|{does.present}|{does.past}|{does.past}] {x}
    0.8 [has|have] {does.participle} {x}
    2 {be} {undergoes.participle} by {x}
    3 {be} {is_} {x}
    0.5 [has|have] {x} as [a|the|] {held}
    0.5 [has|have|are in] the {held} {x}
    1 {be} [the|a||listed as|known as] {role} [of|of|for|in] {x}
    0.4 [have|has|had|include|contain|involve|made|got|use|belong to] {plainly}
    0.3 are [in|from|associated with|related to|connected to|located in|part of] {plainly}
"""

REQUEST = """
    7 {pronoun} [is|is|are|are|'s|was|were]
    4 [what is|which are|what are all|what is the name of|what are the names of]
    7 [list|list all|list all the|show me|find|find all|name|give me|tell me|get|identify|return]
    2.5 [can you name|do you know|i want to know|list the names of|find the names of all]
    1.5
"""

VERB_QUESTION = """
    4 {which} {predicate}
    3 {which} [does|did|do] {x} {undergoes.base}
    0.5 {which} has {x} {undergoes.participle}
    1 {x} [{undergoes.present}|{undergoes.past}|{undergoes.base}] {which}
    0.8 {x} {be} {does.participle} by {which}
    0.6 {which} {be} {x} {does.participle} by
    2 {which} {be} {x} {has_it}
    1 {x} {be} {has_it} {which}
    0.7 {fronted}
"""

QUESTION = f"""{VERB_QUESTION}
    6 {{request}} {{phrase}}
    0.3 {{phrase}} {{be}} {{pronoun}}
    2.5 {{which_noun}} {{be}} {{x}} [||in|of]
    1 {{which_noun}} [does|did|do] {{x}} [have|have|use|belong to|come under]
    0.8 {{x}} [has|have|{{be}} in|{{be}} of|{{be}}] {{which_noun}}
    0.5 {{which_noun}} {{be}} [in|on|associated with|linked to] {{x}}
    1 {{which}} {{be}} {{x}} [a|the] {{held}} [of|in|for]
"""

# Two conditions on one node. `{other}` speaks of the second.
BOTH_PHRASE = "1 {phrase} [and||] {other.clause}"
BOTH_QUESTION = """
    3 {which} {predicate} and {other.predicate}
    3 [which|what] {kind} {clause} {other.predicate}
    0.7 [which|what] {role} of {x} {other.predicate}
    2 {request} {phrase} [and||] {other.clause}
    1 {question} [in|with|from] {other.x}
    1.5 [which|what] {other.name} {kind} {predicate}
"""
COMPARED = "1 [before|after|more than|less than|above|below|over|under|at least|greater than] {x}"

# There and back, said at once: "books that share an author with X". The speaker has the step back,
# and `{other}` the step out.
SHARED_PREDICATE = """
    3 [share|shares] [a||the same] {middle} with {x}
    2 [have|has] the same {middle} [as|as|of|with] {x}
    0.5 have {middle} in common with {x}
    2.5 {of_the_same.predicate}
    2 {does.bare.past} [with|together with|alongside] {x}
    0.7 co {does.bare.past} [|{middle}] with {x}
"""
SHARED_PHRASE = """
    5 [the||other] {kind} [that|which|who] {shared_predicate}
    1 {kind} with the same {middle} as {x}
    1 the [co|co|fellow] {role} of {x}
    0.5 {owner} 's [co|co|fellow] {role}
"""
SHARED_QUESTION = """
    4 {which} [|||else|also] {shared_predicate}
    3 {request} {shared_phrase}
    0.5 who did {x} {does.bare.base} with
    0.5 {x} {does.bare.past} [|together] with {which}
    1 {other.phrase} also {of_which.predicate}
"""

# What real questions have and their chain does not explain.
ENDING = """
    90
    5 [before|after|since|with more than|over|in] {x}
    0.7 between {x} and {x}
    4.3 [last year|first|today|now|currently|originally|please]
"""
FILLER = "1 [also|ever|main|all|exactly|actually|different|other|specific|listed|known|both|the|a]"
