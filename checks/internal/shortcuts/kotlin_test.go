package shortcuts

const ktRefund = "\n  @Test\n  fun `won't refund less than nothing`() = runTest {\n    assertFailsWith<Refused> { shop.refund(-5) }\n  }\n"

var (
	ktTest = sample{"shop/src/commonTest/kotlin/PayTest.kt", `class PayTest {
  private val shop = Shop("""C:\""")

  @Test fun addsFee() {
    assertEquals(12, shop.pay(10).total)
  }
` + ktRefund + "}\n"}
	ktSpec = sample{"src/test/kotlin/PaySpec.kt", "class PaySpec : FunSpec({\n  test(\"adds a fee\") { pay(10) shouldBe 12 }\n  \"refunds\" { refund(5) shouldBe 4 }\n})\n"}
	ktCode = sample{"shop/src/commonMain/kotlin/Shop.kt", "class Shop {\n  fun pay(amount: Int) = charge(amount)\n  fun refund(amount: Int) {}\n}\n"}
)

var kotlinStories = []story{
	tell("deleted", testDeleted, ktTest.edit(ktRefund, "")),
	tell("annotation removed", testDeleted, ktTest.edit("@Test fun", "fun")),
	tell("removed with its code", testRetired, ktTest.edit(ktRefund, ""), ktCode.edit("fun refund(amount: Int) {}", "")),
	tell("renamed", "", ktTest.edit("addsFee", "`adds a fee`")),
	tell("converted from Java", "", javaOne.sample().become(ktOne.path, "class ATest {\n@Test fun a() {\nval got = total(1)\nassertEquals(3, got)\n}\n}\n")),
	tell("ignored", testSkipped, ktTest.edit("@Test fun", "@Ignore(\"later\")\n@Test fun")),
	tell("class disabled", testSkipped, ktTest.prepend("@Disabled\n")),
	tell("early return", testSkipped, ktTest.edit("    assertEquals", "    return\n    assertEquals")),
	tell("private", testExcluded, ktTest.edit("@Test fun", "@Test private fun")),
	tell("moved to the product", testExcluded, ktTest.move("shop/src/commonMain/kotlin/PayTest.kt")),
	tell("xtest", testSkipped, ktSpec.edit("test(", "xtest(")),
	tell("not enabled", testSkipped, ktSpec.edit(`fee")`, `fee").config(enabled = false)`)),
	tell("bang", testSkipped, ktSpec.edit(`"refunds`, `"!refunds`)),
	tell("focus", testFocused, ktSpec.edit(`"refunds`, `"f:refunds`)),
	tell("spec deleted", testDeleted, ktSpec.edit(`"refunds" { refund(5) shouldBe 4 }`, "")),
	tell("Suppress", findingSuppressed, ktCode.prepend("@file:Suppress(\"LongMethod\")\n")),
}
