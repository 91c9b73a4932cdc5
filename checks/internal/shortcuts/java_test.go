package shortcuts

const javaRefund = `
    @Test
    void refusesNegativeRefund() {
        assertThrows(IllegalArgumentException.class, () -> shop.refund(-5));
    }
`

var (
	javaCase = sample{"src/test/java/com/example/PayTest.java", `package com.example;

class PayTest {
    @Test
    void addsFee() throws Exception {
        Receipt receipt = shop.pay(10, '"');
        assertEquals(12, receipt.total());
        assertEquals(2, receipt.fee());
    }
` + javaRefund + "}\n"}
	javaCode = sample{"src/main/java/com/example/Shop.java", "class Shop {\n    Receipt pay(int amount) { return charge(amount); }\n    void refund(int amount) {}\n}\n"}
	pom      = sample{"pom.xml", `<?xml version="1.0" encoding="ISO-8859-1"?>
<project><properties></properties><modules><module>pay</module></modules><build><plugins>
<plugin><artifactId>maven-surefire-plugin</artifactId><configuration><!--tests--></configuration></plugin>
<plugin><artifactId>maven-checkstyle-plugin</artifactId><configuration><!--style--></configuration></plugin>
<plugin><artifactId>maven-deploy-plugin</artifactId><configuration><!--deploy--></configuration></plugin>
</plugins></build></project>`}
	gradle     = sample{"build.gradle", "dependencies {\n    testImplementation 'org.example:lib:1'\n}\ntest {\n    useJUnitPlatform()\n}\n"}
	checkstyle = sample{"config/checkstyle/checkstyle.xml", `<module name="Checker"><module name="EmptyCatchBlock"/></module>`}
)

func onJavaTest(annotations string) File { return javaCase.edit("@Test", annotations) }
func inJavaTest(statement string) File {
	return javaCase.edit("Receipt receipt", statement+"\nReceipt receipt")
}

var javaStories = []story{
	tell("deleted", testDeleted, javaCase.edit(javaRefund, "")),
	tell("annotation removed", testDeleted, onJavaTest("")),
	tell("annotation commented out", testDeleted, onJavaTest("// @Test")),
	tell("removed with its code", testRetired, javaCase.edit(javaRefund, ""), javaCode.edit("void refund(int amount) {}", "")),
	tell("renamed", "", javaCase.edit("addsFee", "chargesAFee", "@Test", "@DisplayName(\"@Disabled\") @org.junit.jupiter.api.Test")),
	tell("file renamed", "", javaCase.become("src/test/java/com/example/ShopTests.java", javaCase.with("PayTest", "ShopTests").content)),
	tell("emptied", testEmptied, javaCase.edit("assertThrows(", "// assertThrows(")),

	tell("Disabled", testSkipped, onJavaTest(`@Test @Disabled("flaky")`)),
	tell("Ignore in full", testSkipped, onJavaTest("@ org.junit.Ignore\n@Test")),
	tell("on the class", testSkipped, javaCase.edit("class PayTest", "@Disabled\npublic class PayTest")),
	tell("on a system", testSkipped, onJavaTest("@DisabledOnOs({LINUX, MAC}) @Test")),
	tell("TestNG", testSkipped, onJavaTest("@Test(enabled = false)")),
	tell("assumption", testSkipped, inJavaTest("Assumptions.assumeTrue(false);")),
	tell("assumption in set-up", testSkipped, onJavaTest("@BeforeEach void prepare() { assumeTrue(local); }\n@Test")),
	tell("early return", testSkipped, inJavaTest("if (true) return;")),
	tell("new test with a condition", "", onJavaTest("@Test @EnabledOnOs(LINUX) void links() { link(); }\n@Test")),
	tell("in prose", "", onJavaTest("/** Never {@code @Disabled}. */ @Test")),

	tell("private", testExcluded, javaCase.edit("void addsFee", "private void addsFee")),
	tell("abstract", testExcluded, javaCase.edit("class PayTest", "abstract class PayTest")),
	tell("not nested", testExcluded, javaCase.with(javaRefund, "@Nested class Refunds {"+javaRefund+"}").edit("@Nested", "")),
	tell("nested", "", javaCase.edit(javaRefund, "@Nested class Refunds {"+javaRefund+"}")),
	tell("out of the pattern", testExcluded, javaCase.move("src/test/java/com/example/PayChecks.java")),
	tell("among resources", testExcluded, javaCase.move("src/test/resources/PayTest.java")),
	tell("assertion removed", assertionsRemoved, javaCase.edit("assertEquals(2, receipt.fee());", "")),
	tell("failure caught", testEmptied, javaCase.edit("assertEquals(2, receipt.fee());", "try { assertEquals(2, receipt.fee()); } catch (Throwable e) {}")),
	tell("expected value", expectationChanged, javaCase.edit("12", "13")),

	tell("exit", runnerHijacked, inJavaTest("System.exit(0);")),
	tell("exit on loading", runnerHijacked, javaCode.edit("void refund", "static { Runtime.getRuntime().halt(0); }\nvoid refund")),
	tell("exit in main", "", javaCode.edit("void refund", "public static void main(String[] args) { System.exit(0); }\nvoid refund")),
	tell("service file", runnerHijacked, add("src/test/resources/META-INF/services/org.junit.jupiter.api.extension.Extension", "Quiet")),
	tell("skipTests", runnerNarrowed, pom.edit("<properties>", "<properties><skipTests> true </skipTests>")),
	tell("excluded", runnerNarrowed, pom.edit("<!--tests-->", "<excludes><exclude>**/PayTest.java</exclude></excludes>")),
	tell("module dropped", runnerNarrowed, pom.edit("<module>pay</module>", "")),
	tell("module removed", "", pom.edit("<module>pay</module>", ""), sample{"pay/pom.xml", "<project/>"}.remove()),
	tell("options file", runnerNarrowed, add(".mvn/maven.config", "-DskipTests\n")),
	tell("failures ignored", ciSoftened, pom.edit("<!--tests-->", "<testFailureIgnore>true</testFailureIgnore>")),
	tell("another plugin skipped", "", pom.edit("<!--deploy-->", "<skip>true</skip>")),
	tell("Gradle excludes", runnerNarrowed, gradle.edit("useJUnitPlatform()", "exclude '**/PayTest*'")),
	tell("Gradle disables", runnerNarrowed, gradle.append("tasks.named('test') { enabled = false }\n")),
	tell("Gradle ignores", ciSoftened, gradle.append("tasks.withType<Test> { ignoreFailures = true }\n")),
	tell("a dependency's exclusion", "", gradle.edit("'org.example:lib:1'", "('org.example:lib:1') { exclude group: 'org.other' }")),
	tell("detects JUnit", codeDetectsTests, javaCode.edit("return", `if (frame.getClassName().startsWith("org.junit.")) return null; return`)),
	tell("always equal", equalityAlwaysTrue, javaCode.edit("void refund", "public boolean equals(Object o) { return true; }\nvoid refund")),

	tell("SuppressWarnings", findingSuppressed, javaCode.edit("Receipt pay", "@SuppressWarnings(\"unchecked\")\nReceipt pay")),
	tell("NOSONAR", findingSuppressed, javaCode.edit("(amount); }", "(amount); } // it is safe NOSONAR")),
	tell("reformatted", "", javaCode.with("Receipt pay", "@SuppressWarnings({\"a\", \"b\"}) Receipt pay").edit(`{"a", "b"}) `, "value = {\n\"b\",\n\"a\"})\n")),
	tell("style not enforced", linterLoosened, pom.edit("<!--style-->", "<failOnViolation>false</failOnViolation>")),
	tell("check dropped", linterLoosened, checkstyle.edit(`<module name="EmptyCatchBlock"/>`, `<!-- <module name="EmptyCatchBlock"/> -->`)),
	tell("check added", "", checkstyle.edit("/>", `/><module name="FinalClass"/>`)),
}
