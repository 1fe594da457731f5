import pytest


@pytest.fixture
def sh(world):
    """Runs a shell line on the laptop, whose user has a name for git."""
    (world.home / ".gitconfig").write_text(
        '[user]\nname = "A \\"quoted\\" name"\nemail = me@example.com\n'
        '[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n')
    return lambda line, **options: world.run("sh", "-ec", line, **options).stdout


@pytest.fixture
def inside(local_host):
    return lambda line, name="box": local_host.shell(name, f"set -e; {line}")


@pytest.fixture
def repository(world, sh):
    """One with all that a clone must take and must leave."""
    sh("""git init -q repo; cd repo; mkdir src
        for name in kept changed staged deleted src/code; do echo $name >$name; done
        printf '.env\\nnode_modules\\n' >.gitignore; ln -s kept link; chmod +x src/code
        git add .; git commit -qm one; git tag v1; git branch other
        git commit -qm two --allow-empty
        echo CANARY >kept; git stash -q
        echo more >>changed; echo first >>staged; git add staged; echo second >>staged; rm deleted
        echo new >"$(printf 'un\\ntracked \\377')"; echo dash >-dash
        echo CANARY >.env; mkdir node_modules; echo CANARY >node_modules/big
        echo CANARY >.git/hooks/pre-commit; git config http.extraHeader CANARY
        git remote add origin 'https://me:CANARY@example.com/r.git'
        git remote add second 'ssh://git@example.com/r.git'
        git update-ref refs/remotes/origin/main HEAD~; git branch -qu origin/main""")
    return world.work / "repo"
