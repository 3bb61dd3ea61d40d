"""The domains at which private people have their mailboxes: free providers, and those of internet providers."""

# So many people write to these that a slip in one is taken for a slip even where no history knows it.
LARGEST = """
    gmail.com googlemail.com hotmail.com hotmail.co.uk hotmail.de hotmail.fr hotmail.es hotmail.it outlook.com
    outlook.de outlook.fr yahoo.com yahoo.co.uk yahoo.de yahoo.fr icloud.com protonmail.com comcast.net verizon.net
    sbcglobal.net btinternet.com t-online.de freenet.de orange.fr wanadoo.fr laposte.net libero.it bluewin.ch
    bigpond.com aol.com msn.com live.com gmx.de gmx.net web.de free.fr
"""
_WORLDWIDE = """
    aim.com duck.com email.com fastmail.com fastmail.fm gmx.com hey.com hushmail.com inbox.com
    lycos.com mac.com mail.com mailbox.org mailfence.com me.com passport.com pm.me pobox.com
    privaterelay.appleid.com proton.me protonmail.ch rocketmail.com runbox.com startmail.com tuta.com tuta.io
    tutamail.com tutanota.com tutanota.de usa.com usa.net windowslive.com yandex.com ymail.com zoho.com zohomail.com
    zohomail.eu excite.com iname.com myself.com post.com consultant.com europe.com rediffmail.com
"""
_AMERICAS = """
    adelphia.net ameritech.net att.net worldnet.att.net attbi.com bellsouth.net centurylink.net centurytel.net
    charter.net compuserve.com cox.net cs.com earthlink.net embarqmail.com flash.net frontier.com frontiernet.net
    gte.net juno.com mchsi.com mindspring.com netscape.net netzero.com netzero.net optimum.net optonline.net pacbell.net
    peoplepc.com prodigy.net ptd.net q.com qwest.net rcn.com roadrunner.com rr.com *.rr.com snet.net spectrum.net
    suddenlink.net swbell.net twc.com webtv.net windstream.net wowway.com bell.net cogeco.ca eastlink.ca mymts.net
    rogers.com sasktel.net shaw.ca sympatico.ca telus.net telusplanet.net videotron.ca bol.com.br globo.com ig.com.br
    terra.com.br uol.com.br prodigy.net.mx fibertel.com.ar
"""
_EUROPE = """
    blueyonder.co.uk btopenworld.com ntlworld.com plus.com *.plus.com sky.com talk21.com talktalk.net tiscali.co.uk
    virgin.net virginmedia.com eircom.net arcor.de email.de mail.de magenta.de online.de posteo.de posteo.net
    unitybox.de vodafonemail.de kabelmail.de a1.net aon.at chello.at hispeed.ch sunrise.ch aliceadsl.fr bbox.fr
    cegetel.net club-internet.fr neuf.fr noos.fr numericable.fr sfr.fr proximus.be skynet.be telenet.be
    scarlet.be pt.lu casema.nl chello.nl hetnet.nl home.nl kpnmail.nl planet.nl upcmail.nl xs4all.nl ziggo.nl alice.it
    email.it fastwebnet.it inwind.it iol.it tim.it tin.it tiscali.it virgilio.it movistar.es ono.com telefonica.net
    terra.es sapo.pt netcabo.pt gazeta.pl interia.eu interia.pl o2.pl onet.eu onet.pl op.pl poczta.fm poczta.onet.pl
    tlen.pl vp.pl wp.pl atlas.cz centrum.cz email.cz post.cz seznam.cz volny.cz azet.sk centrum.sk zoznam.sk
    citromail.hu freemail.hu abv.bg mail.bg otenet.gr inbox.lv mail.ee bredband.net comhem.se telia.com online.no
    mail.dk jubii.dk elisanet.fi kolumbus.fi luukku.com suomi24.fi bk.ru inbox.ru list.ru mail.ru rambler.ru ya.ru
    yandex.ru i.ua meta.ua ukr.net mynet.com
"""
_ELSEWHERE = """
    bigpond.net.au iinet.net.au internode.on.net optusnet.com.au ozemail.com.au tpg.com.au westnet.com.au xtra.co.nz
    126.com 139.com 163.com aliyun.com foxmail.com qq.com sina.cn sina.com sohu.com yeah.net daum.net hanmail.net
    kakao.com nate.com naver.com docomo.ne.jp ezweb.ne.jp nifty.com softbank.ne.jp singnet.com.sg netvigator.com
    walla.co.il mweb.co.za telkomsa.net webmail.co.za
"""
_NATIONAL_ENDINGS = {
    "yahoo": "ca co.id co.in co.jp co.nz com.ar com.au com.br com.hk com.mx com.ph com.sg com.tw dk es gr ie in it nl "
    "no pl ro se",
    "hotmail": "be ca ch co.jp co.nz com.ar com.au com.br com.tr dk fi gr nl no se",
    "outlook": "at be co.uk com.au com.br dk es ie in it jp pt",
    "live": "at be ca co.uk com.ar com.au com.mx de dk fr ie in it nl no se",
    "aol": "co.uk de fr",
    "gmx": "at ch co.uk es eu fr",
}

PROVIDERS = frozenset(" ".join((LARGEST, _WORLDWIDE, _AMERICAS, _EUROPE, _ELSEWHERE)).split()) | {
    f"{name}.{ending}" for name, endings in _NATIONAL_ENDINGS.items() for ending in endings.split()
}
