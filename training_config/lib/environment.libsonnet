// Reading the environment, with messages that say what to set.
local get = std.native('getenv');

{
  optional(name, default):: if get(name) == null || get(name) == '' then default else get(name),

  required(name, meaning):: self.optional(name, error 'set %s to %s' % [name, meaning]),

  // The variable's value, which must be one of `choices`, in any case.
  choice(name, choices)::
    local listed = 'one of ' + std.join(', ', choices);
    local value = std.asciiLower(self.required(name, listed));
    if std.member(choices, value) then value
    else error 'set %s to %s, not "%s"' % [name, listed, get(name)],
}
