<cpe-list xmlns="http://cpe.mitre.org/dictionary/2.0">
  <cpe-item name="cpe:/o:site:linux">
    <title xml:lang="en">The site's Linux</title>
    <check system="http://oval.mitre.org/XMLSchema/oval-definitions-5" href="site-oval.xml">oval:site:def:4</check>
  </cpe-item>
</cpe-list>
