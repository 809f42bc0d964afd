"""This module has the harness's own rules. Each names a way in which a pass can mean less than it seems to."""

from fake_databricks.core.rules import OUR_OWN, Rule

CHECK_BLOCK_HOLDS = Rule(
    "tofu-check-block",
    "Every `check` block of a module holds after the apply.",
    OUR_OWN,
    "Change the module so that the assertion holds, or correct the assertion.",
    "finding",
)
VARIABLE_IS_DECLARED = Rule(
    "tofu-undeclared-variable",
    "A variables file sets only variables that the root module declares.",
    OUR_OWN,
    "Correct the name, declare the variable, or take it out of the file.",
    "finding",
)
NOTHING_IS_DEPRECATED = Rule(
    "tofu-deprecation",
    "A module uses nothing that its providers or tofu have deprecated.",
    OUR_OWN,
    "Move to what the provider's or tofu's documents offer in its place.",
    "finding",
)
NO_OTHER_WARNING = Rule(
    "tofu-warning",
    "Tofu gives no other warning in its init, plan or apply.",
    OUR_OWN,
    "Do what the warning says.",
    "finding",
)
FIRST_PLAN_HAS_RESOURCES = Rule(
    "first-plan-empty",
    "The first plan of a deployment has a resource.",
    OUR_OWN,
    "Check the path, and the variables that `count` and `for_each` use; or say --expect '+0 ~0 -0'.",
    "finding",
)
SOMETHING_IS_BUILT = Rule(
    "build-ran-nothing",
    "A command that is asked to build starts a run.",
    OUR_OWN,
    "Add a job or a build that is not continuous, or do not ask for a build.",
    "finding",
)
EXECUTE_HAS_A_BUILD = Rule(
    "execute-without-build",
    "A check that is asked to execute tasks is also asked to build.",
    OUR_OWN,
    "Add --build, or leave --execute out.",
    "finding",
)
DBT_SELECTS_A_MODEL = Rule(
    "dbt-selection-empty",
    "What a dbt command selects, such as a contract's `model`, matches something in its project.",
    OUR_OWN,
    "Correct the contract's `model` or the command's `--select`, or add that model to the dbt project.",
    "finding",
)
PROVIDER_HAS_ITS_SOURCE = Rule(
    "provider-source",
    'A module gives the Databricks provider the source "databricks/databricks".',
    OUR_OWN,
    'Put `databricks = { source = "databricks/databricks" }` in the module\'s required_providers.',
    "finding",
)
NOTHING_MADE_IS_ASSUMED = Rule(
    "assumed-name-is-own",
    "What is assumed to exist is nothing that the module itself makes, and no slip for it.",
    OUR_OWN,
    "Refer to the resource that makes it. If it is another object, list it under `existing` in the workspace file.",
)
OVERRIDE_IS_USED = Rule(
    "stand-in-override-unused",
    "Each of the `attributes` in a module's providers.hcl is one that the module reads of a stood-in block.",
    OUR_OWN,
    "Correct the key, or take it out.",
    "finding",
)
DEFAULTS_PLAN = Rule(
    "variable-default-fails",
    "A module can be planned with the default that a variable has.",
    OUR_OWN,
    "Take the default out, so that callers must give a value, or let the module do without one.",
    "finding",
)
DEFAULT_BLOCK_IS_MEANT = Rule(
    "provider-block-implied",
    "A module that writes an aliased provider block for its workspace, and no default block, names that block.",
    OUR_OWN,
    "Add `provider =` to the resource, or `providers =` to its module's call, or write the default block.",
    "finding",
)
NAMED_IS_WAITED_FOR = Rule(
    "dependency-missing",
    "A resource that names what another resource of the module makes depends on that resource.",
    OUR_OWN,
    "Refer to the resource in place of its name, or add `depends_on`.",
    "finding",
)
NO_DATA_IS_LOST = Rule(
    "data-loss",
    "A change destroys or replaces nothing that holds data, and drops or narrows no column.",
    OUR_OWN,
    "If the loss is meant, give --allow-data-loss. If only an address changes, add a `moved` block.",
    "finding",
)
JOB_IS_KEPT = Rule(
    "job-replaced",
    "A change replaces no job, which would lose its id and its runs.",
    OUR_OWN,
    "If that is meant, give --allow-data-loss. If only the job's address changes, add a `moved` block.",
    "finding",
)
REMOVED_IS_NOT_NAMED = Rule(
    "removed-but-named",
    "A change removes nothing that a remaining resource still names by its path or its full name.",
    OUR_OWN,
    "Change that resource too. If it refers to the other in place of its name, tofu will do that for you.",
    "finding",
)
BASE_APPLIES = Rule(
    "change-not-checked",
    "The base of a change applies, so that the change from it can be checked.",
    OUR_OWN,
    "Give the base what it lacks, such as a --var. If it is broken itself, give --allow-data-loss for this change.",
    "finding",
)
