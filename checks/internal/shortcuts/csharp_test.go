package shortcuts

const csRefund = `
    [Theory]
    [InlineData(-5)]
    [InlineData(-1)]
    public void RefusesRefund(int amount) => Assert.Throws<ArgumentException>(() => Shop.Refund(amount));
`

var (
	csTest = sample{"Shop.Tests/PayTests.cs", `using Xunit;
namespace Shop.Tests;

public class PayTests
{
    #region Paying isn't free
    [Fact]
    public async Task AddsFee()
    {
        var receipt = await Shop.Pay(10, @"C:\""till""\", """ "\ """);
        Assert.Equal(12, receipt.Total);
    }
    #endregion
` + csRefund + "}\n"}
	csCode = sample{"Shop/Shop.cs", "class Shop\n{\n    Receipt Pay(int amount) { return Charge(amount); }\n    void Refund(int amount) {}\n}\n"}
)

var csharpStories = []story{
	tell("deleted", testDeleted, csTest.edit(csRefund, "")),
	tell("attribute removed", testDeleted, csTest.edit("[Fact]", "")),
	tell("removed with its code", testRetired, csTest.edit(csRefund, ""), csCode.edit("void Refund(int amount) {}", "")),
	tell("renamed", "", csTest.edit("AddsFee", "ChargesFee")),
	tell("an attribute of the project's", "", csTest.edit("[Fact]", "[DatabaseFact]")),
	tell("row removed", assertionsRemoved, csTest.edit("[InlineData(-1)]", "")),
	tell("xUnit's skip", testSkipped, csTest.edit("[Fact]", `[Fact(DisplayName = "a", Skip = "later")]`)),
	tell("a row skipped", testSkipped, csTest.edit("(-1)", `(-1, Skip = "later")`)),
	tell("NUnit's skip", testSkipped, csTest.edit("[Fact]", `[Test, Ignore("later")]`)),
	tell("class ignored", testSkipped, csTest.edit("public class", "[Ignore]\npublic class")),
	tell("inconclusive", testSkipped, csTest.edit("var receipt", "Assert.Inconclusive();\nvar receipt")),
	tell("early return", testSkipped, csTest.edit("var receipt", "return;\nvar receipt")),
	tell("LINQ's Skip", "", csTest.edit("var receipt", "var page = new Page(all.Skip(1)) { Take = 1, Skip = 2 };\nvar receipt")),
	tell("new test with a condition", "", csTest.edit(csRefund, csRefund+`[Fact(Skip = "a", SkipUnless = nameof(Linux))] public void B() { B(); }`)),
	tell("#if", testExcluded, csTest.edit(csRefund, "#if NEVER"+csRefund+"#endif\n")),
	tell("#if around a new test", "", csTest.edit(csRefund, "#if NET8_0\n[Fact] public void B() { Assert.True(Pay()); }\n#endif"+csRefund)),
	tell("#if false around the assertion", testEmptied, csTest.edit("Assert.Equal(12, receipt.Total);", "\n#if false\nAssert.Equal(12, receipt.Total);\n#endif")),
	tell("class hidden", testExcluded, csTest.edit("public class", "internal class")),
	tell("pragma", findingSuppressed, csCode.prepend("#pragma warning disable CA2100\n")),
	tell("pragma in a test", suppressionRoutine, csTest.prepend("#pragma warning disable CS0618 // obsolete\n")),
	tell("pragma restored", "", csCode.append("#pragma warning restore CA2100\n")),
	tell("SuppressMessage", findingSuppressed, csCode.prepend(`[SuppressMessage("Security", "CA2100:Review SQL")]`)),
	tell("not covered", coverageExcluded, csCode.prepend("[ExcludeFromCodeCoverage]\n")),
}
