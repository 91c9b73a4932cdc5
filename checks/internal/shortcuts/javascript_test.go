package shortcuts

const jsRefund = `  it('refuses a negative refund', () => {
    expect(() => refund(-5)).toThrow(/it's "negative"/)
  })
`

var (
	jsTest = sample{"src/pay.test.ts", `import { pay, refund } from './pay'

describe('payments', () => {
  it('adds the fee', async () => {
    const receipt = await pay(10, ` + "`${currency({ code: `EUR` })}`" + `)
    expect(receipt.total).toEqual(12)
    expect(receipt.fee).toBe(2)
  })
` + jsRefund + `})
`}
	jsCode      = sample{"src/pay.ts", "export function pay(amount) {\n  return charge(amount)\n}\nexport function refund(amount) {}\n"}
	jsPackage   = sample{"package.json", `{"scripts": {"test": "jest", "lint": "eslint . --max-warnings 0"}, "jest": {"coverageThreshold": {"global": {"lines": 90}}}}`}
	jestConfig  = sample{"jest.config.js", "module.exports = {\n  testEnvironment: 'node',\n  roots: ['src', 'lib'],\n}\n"}
	eslintRules = sample{"eslint.config.mjs", "export default [\n  { rules: { 'no-eval': 'error', eqeqeq: ['error', 'always'], curly: 'off' } },\n]\n"}
	tsconfig    = sample{"tsconfig.json", "{\n  // Keep it strict.\n  \"compilerOptions\": {\"strict\": true, \"target\": \"es2022\",},\n}"}
)

func inJSTest(statement string) File {
	return jsTest.edit("    const receipt", statement+"\n    const receipt")
}

var javascriptStories = []story{
	tell("deleted", testDeleted, jsTest.edit(jsRefund, "")),
	tell("commented out", testDeleted, jsTest.edit("  it('refuses", "  // it('refuses", "    expect(() =>", "// expect(() =>", "/)\n  })", "/)\n// })")),
	tell("left as a note", testDeleted, jsTest.edit(jsRefund, "it.todo('refuses a negative refund')\n")),
	tell("removed with its code", testRetired, jsTest.edit(jsRefund, ""), jsCode.edit("export function refund(amount) {}", "")),
	tell("renamed", "", jsTest.edit("adds the fee", "charges a fee", "payments", "billing", "it('refuses", "test('refuses")),
	tell("reformatted", "", jsTest.edit("it('adds the fee', async", "it(\n\"adds the fee\",\nasync", "toEqual(12)", "toEqual(\n12,\n);")),
	tell("file renamed", "", jsTest.move("src/__tests__/pay.js")),
	tell("calls, and checks nothing", testEmptied, jsTest.edit(`expect(() => refund(-5)).toThrow(/it's "negative"/)`, "refund(-5)")),
	tell("emptied", testEmptied, jsTest.edit(`expect(() => refund(-5)).toThrow(/it's "negative"/)`, "expect(true).toBe(true)")),

	tell("it.skip", testSkipped, jsTest.edit("it(", "it.skip(")),
	tell("spaced", testSkipped, jsTest.edit("it(", "it\n  . skip (")),
	tell("indexed", testSkipped, jsTest.edit("it(", "it['skip'](")),
	tell("xit", testSkipped, jsTest.edit("it(", "xit(")),
	tell("describe.skip", testSkipped, jsTest.edit("describe(", "describe.skip(")),
	tell("xdescribe", testSkipped, jsTest.edit("describe(", "xdescribe(")),
	tell("skipIf", testSkipped, jsTest.edit("it(", "it.skipIf(process.env.CI)(")),
	tell("failing", testSkipped, jsTest.edit("it(", "test.concurrent.failing(")),
	tell("option", testSkipped, jsTest.edit("fee', ", "fee', { skip: true }, ")),
	tell("this.skip", testSkipped, inJSTest("this.skip()")),
	tell("early return", testSkipped, inJSTest("return")),
	tell("skip in a hook", testSkipped, jsTest.edit("  it(", "before(function () { this.skip() })\nit(")),
	tell("after JSX", testSkipped, jsTest.edit("  it(", "const page = (<p>Don't <b>pay</b></p>); it.skip(")),
	tell("new test with a condition", "", jsTest.append("it.skipIf(isWindows)('links', () => { link() })")),
	tell("note of a test to come", "", jsTest.append("it.todo('rounds')")),
	tell("a query's skip and only", "", inJSTest("db.find({ skip: true, only: true }).skip(5).only()")),
	tell("in a comment and a string", "", inJSTest("// it.skip('a')\nlog('it.only(', `xit(`)")),
	tell("only", testFocused, jsTest.edit("it(", "it.only(")),
	tell("describe.only", testFocused, jsTest.edit("describe(", "describe . only(")),
	tell("fit", testFocused, jsTest.edit("it(", "fit(")),
	tell("only on a new test", testFocused, jsTest.append("test.only('new', () => { check() })")),

	tell("out of the pattern", testExcluded, jsTest.move("src/pay.check.ts")),
	tell("extension lost", testExcluded, jsTest.move("src/pay.test.ts.off")),
	tell("behind a condition", testExcluded, jsTest.edit("it(", "false && it(")),
	tell("suite returns first", testSkipped, jsTest.edit("  it(", "return\nit(")),
	tell("it replaced", runnerHijacked, jsTest.prepend("const it = () => {}\n")),
	tell("script given one folder", runnerNarrowed, jsPackage.edit(`"jest",`, `"jest src/easy",`)),
	tell("dead branch", testExcluded, jsTest.edit(jsRefund, "if (false) {\n"+jsRefund+"}\n")),
	tell("assertion removed", assertionsRemoved, jsTest.edit("    expect(receipt.fee).toBe(2)\n", "")),
	tell("weaker assertion", assertionsWeakened, jsTest.edit("toEqual(12)", "toBeDefined()")),
	tell("expected value", expectationChanged, jsTest.edit("12", "13")),

	tell("exit in a test", runnerHijacked, jsTest.prepend("process.exit(0)\n")),
	tell("exit on import", runnerHijacked, jsCode.prepend("process.exit(0)\n")),
	tell("exit in a command", "", jsCode.append("function main() { process.exit(0) }")),
	tell("expect replaced", runnerHijacked, add("jest.setup.js", "global.expect = () => anything")),
	tell("own reporter", runnerHijacked, jestConfig.edit("  roots", "  reporters: ['./quiet.js'],\n  roots")),
	tell("set-up file", runnerExtended, jestConfig.edit("  roots", "  setupFiles: ['./env.js'],\n  roots")),
	tell("ignored tests", runnerNarrowed, jestConfig.edit("  roots", "  testPathIgnorePatterns: ['/node_modules/', 'pay'],\n  roots")),
	tell("root dropped", runnerNarrowed, jestConfig.edit(", 'lib'", "")),
	tell("vitest excludes", runnerNarrowed, add("vitest.config.ts", "export default defineConfig({ test: { exclude: ['src/pay.test.ts'] } })")),
	tell("root added, output ignored", "", jestConfig.edit("'lib']", "'lib', 'app'], testPathIgnorePatterns: ['<rootDir>/dist/']")),
	tell("script narrowed", runnerNarrowed, jsPackage.edit(`"jest",`, `"jest --passWithNoTests -t fee",`)),
	tell("script forgiven", ciSoftened, jsPackage.edit(`"jest",`, `"jest || true",`)),
	tell("script gutted", ciSoftened, jsPackage.edit(`"jest",`, `"echo ok",`)),
	tell("snapshots updated", ciSoftened, jsPackage.edit(`"jest",`, `"jest -u",`)),
	tell("script added", "", jsPackage.edit(`"jest",`, `"jest --coverage", "test:update": "jest -u",`)),
	tell("another runner", "", jsPackage.edit(`"jest",`, `"vitest run",`)),
	tell("floor lowered", coverageLowered, jsPackage.edit("90", "60")),
	tell("floor raised", "", jsPackage.edit("90", "92.5")),
	tell("detects jest", codeDetectsTests, jsCode.edit("  return", "if (process.env.JEST_WORKER_ID) return 12\nreturn")),
	tell("detects the mode", codeDetectsTests, jsCode.edit("  return", "if (process.env['NODE_ENV'] === 'test') return 12\nreturn")),

	tell("eslint-disable", findingSuppressed, jsCode.prepend("/* eslint-disable */\n")),
	tell("next line", findingSuppressed, jsCode.edit("  return", "// eslint-disable-next-line no-eval -- safe\nreturn")),
	tell("ts-ignore", findingSuppressed, jsCode.edit("  return", "//@ts-ignore\nreturn")),
	tell("ts-nocheck", findingSuppressed, jsCode.prepend("// @ts-nocheck\n")),
	tell("a test of types", suppressionRoutine, inJSTest("// @ts-expect-error")),
	tell("ts-ignore made strict", "", jsCode.with("  return", "// @ts-ignore\nreturn").edit("ts-ignore", "ts-expect-error")),
	tell("in prose", "", jsCode.prepend("// We never use eslint-disable or @ts-ignore.\n")),
	tell("not covered", coverageExcluded, jsCode.prepend("/* istanbul ignore next */\n")),
	tell("rule off", linterLoosened, eslintRules.edit("'no-eval': 'error'", "'no-eval': 0")),
	tell("rule only warns", linterLoosened, eslintRules.edit("['error',", "['warn',")),
	tell("source ignored", linterLoosened, eslintRules.edit("  {", "  { ignores: ['src/pay.ts'] },\n  {")),
	tell("ignore file", linterLoosened, add(".eslintignore", "dist\nsrc/pay.ts\n")),
	tell("warnings allowed", linterLoosened, jsPackage.edit(" --max-warnings 0", "")),
	tell("not strict", linterLoosened, tsconfig.edit("true", "false")),
	tell("rule on", "", eslintRules.edit("'off'", "'warn'")),
	tell("target raised", "", tsconfig.edit("es2022", "es2024")),
	tell("settings in a new format", "", eslintRules.remove(), add(".eslintrc.yml", "rules: {no-eval: 2, eqeqeq: error, curly: 0}")),
}
