// Each call that easel makes, made by E2B's SDK instead.
import assert from 'node:assert/strict'
import { Sandbox, Secret } from 'e2b'

async function all(pages) {
  const items = []
  while (pages.hasNext) items.push(...(await pages.nextItems()))
  return items
}

async function step(name, work) {
  await work()
  console.log(`ok  ${name}`)
}

const network = { allowOut: ['api.test'], denyOut: ['0.0.0.0/0'] }
let box, copy

await step('create', async () => {
  box = await Sandbox.create({
    metadata: { name: 'one' }, envs: { GIVEN: 'yes' }, lifecycle: { onTimeout: 'pause' }, network,
  })
  const info = await box.getInfo()
  assert.deepEqual([info.state, info.lifecycle.onTimeout], ['running', 'pause'])
  assert.deepEqual(info.network.allowOut, network.allowOut)
})
await step('upload, and run a command', async () => {
  await box.files.write('/workspace/note', 'uploaded')
  const done = await box.commands.run('cat /workspace/note; echo $GIVEN >&2')
  assert.deepEqual([done.stdout, done.stderr, done.exitCode], ['uploaded', 'yes\n', 0])
  await assert.rejects(box.commands.run('exit 3'), { exitCode: 3 })
})
await step('send input, close it, and kill', async () => {
  const cat = await box.commands.run('cat', { background: true, stdin: true })
  await box.commands.sendStdin(cat.pid, 'typed')
  await box.commands.closeStdin(cat.pid)
  assert.equal((await cat.wait()).stdout, 'typed')
  const sleeper = await box.commands.run('exec sleep 60', { background: true })
  assert.equal(await box.commands.kill(sleeper.pid), true)
  await assert.rejects(sleeper.wait())
})
await step('move the deadline, and change the policy', async () => {
  await box.setTimeout(1000 * 1000)
  await box.updateNetwork({ denyOut: ['0.0.0.0/0'] })
  const info = await box.getInfo()
  assert.ok(Math.abs(info.endAt - Date.now() - 1000 * 1000) < 30 * 1000)
  assert.ok(!info.network.allowOut?.length)
})
await step('copy through a snapshot', async () => {
  const { snapshotId } = await box.createSnapshot({ name: 'kept' })
  copy = await Sandbox.create(snapshotId, { metadata: { name: 'two' } })
  assert.equal((await copy.commands.run('cat /workspace/note')).stdout, 'uploaded')
  assert.equal(await Sandbox.deleteSnapshot(snapshotId), true)
})
await step('pause, list in pages, and resume', async () => {
  assert.deepEqual([await box.pause(), await box.pause(), await box.isRunning()], [true, false, false])
  const listed = await all(Sandbox.list())
  assert.deepEqual(listed.map((each) => [each.metadata.name, each.state]),
    [['one', 'paused'], ['two', 'running']])
  box = await Sandbox.connect(box.sandboxId)
  assert.equal((await box.commands.run('cat /workspace/note')).stdout, 'uploaded')
})
await step('secrets', async () => {
  await Secret.create('key', 'first')
  await Secret.update('key', 'second')
  assert.deepEqual((await all(Secret.list())).map((each) => each.name), ['key'])
  assert.deepEqual([await Secret.destroy('key'), await Secret.destroy('key')], [true, false])
})
await step('delete', async () => {
  assert.deepEqual([await box.kill(), await copy.kill(), await box.kill()], [true, true, false])
})
