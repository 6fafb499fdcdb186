// Writes the LevelDB directories beside this file. In a scratch directory:
//
//   npm install level@6 sublevelup@4 bytewise-core@1
//   NODE_PATH=node_modules node path/to/generate.js
const fs = require('fs')
const path = require('path')
const { promisify } = require('util')
const bytewise = require('bytewise-core')
const level = require('level')
const sublevelup = require('sublevelup')

const codecs = {
  bang: {},
  bytewise: {
    prefixEncoding: {
      encode: names => bytewise.encode(names).toString('binary'),
      decode: text => bytewise.decode(Buffer.from(text, 'binary'))
    }
  }
}

const call = (db, method, ...args) => promisify(db[method].bind(db))(...args)

async function session (dir, options, write) {
  const raw = await promisify(level)(dir)
  await write(sublevelup(raw, options), raw)
  await call(raw, 'close')
}

async function generate (name) {
  const dir = path.join(__dirname, name)
  fs.rmSync(dir, { recursive: true, force: true })

  // Opening again moves these writes into a table.
  await session(dir, codecs[name], async (root, raw) => {
    await call(raw, 'put', 'plain', 'no prefix')
    await call(raw, 'put', Buffer.from([0xff, 0x00]), Buffer.from([0xfe, 0x00, 0x0a]))
    await call(root, 'put', 'top', '007')
    const foo = root.sublevel('foo')
    await call(foo, 'put', 'changed', 'old')
    await call(foo, 'put', 'deleted', 'old')
    await call(foo.sublevel('bar', { valueEncoding: 'json' }), 'put', 'h', { n: 27 })
    await call(root.sublevel('é'), 'put', '今天', 'x'.repeat(40))
  })
  // These stay in the log.
  await session(dir, codecs[name], async root => {
    const foo = root.sublevel('foo')
    await call(foo, 'put', 'changed', 'new')
    await call(foo, 'batch', [{ type: 'del', key: 'deleted' }, { type: 'put', key: 'a!b', value: '27' }])
  })
  for (const file of ['LOCK', 'LOG', 'LOG.old']) fs.rmSync(path.join(dir, file))
}

generate('bang').then(() => generate('bytewise'))
