; Installs for one user, and so needs no administrator. build.py defines VERSION, WORK and INSTALLER.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define CLASSES "Software\Classes"
!define FILE_TYPE "meugui.model"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\meugui"
!define WINDOW "$INSTDIR\meugui-window.exe"
!define UNINSTALLER "$INSTDIR\uninstall-meugui.exe"

Name "meugui"
BrandingText "meugui ${VERSION}"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\meugui"
InstallDirRegKey HKCU "${LISTING}" "InstallLocation"
AllowSkipFiles off

!define MUI_ICON "${WORK}\meugui.ico"
!define MUI_UNICON "${WORK}\meugui.ico"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${WORK}\banner.bmp"
!define MUI_WELCOMEPAGE_TITLE "meugui ${VERSION}"
!define MUI_WELCOMEPAGE_TEXT "Draw, solve and analyse influence diagrams.$\n$\n\
    Setup installs meugui for you alone, and needs no administrator. It adds meugui to the \
    Start menu and the command line, and makes .meu files open in it.$\n$\n\
    An earlier version is replaced. Your models and settings are kept."
!define MUI_FINISHPAGE_TITLE "meugui is installed"
!define MUI_FINISHPAGE_TEXT "You will find it in the Start menu.$\n$\n\
    It uses Qt, under the GNU Lesser General Public License, and other open-source software."
!define MUI_FINISHPAGE_RUN "${WINDOW}"
!define MUI_FINISHPAGE_RUN_TEXT "Open meugui"
!define MUI_FINISHPAGE_LINK "Third-party licences"
!define MUI_FINISHPAGE_LINK_LOCATION "$INSTDIR\third-party-licences"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "meugui will be removed. Your models, reports and settings are kept."

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

; A running program cannot be opened for writing. It is never closed by force: it may hold work.
!macro WaitUntilClosed PROGRAM
    ${DoWhile} ${FileExists} "${PROGRAM}"
        ClearErrors
        FileOpen $0 "${PROGRAM}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
                "meugui is running. Save your work, close it, and press Retry." /SD IDCANCEL IDRETRY`
            SetErrorLevel 2
            Quit
        ${EndIf}
    ${Loop}
!macroend

!macro WaitUntilAllClosed
    !insertmacro WaitUntilClosed "${WINDOW}"
    !insertmacro WaitUntilClosed "$INSTDIR\meugui.exe"
!macroend

; Only what is ours, since a user may have saved a model beside it. The compiled kernels go too.
!macro RemoveProgram
    RMDir /r "$INSTDIR\meugui-runtime"
    RMDir /r "$INSTDIR\third-party-licences"
    Delete "$INSTDIR\meugui.exe"
    Delete "${WINDOW}"
!macroend

!macro TellWindows
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Function .onInit
    ${IfNot} ${RunningX64}
    ${OrIfNot} ${AtLeastWin10}
        MessageBox MB_ICONSTOP "meugui needs 64-bit Windows 10 or later." /SD IDOK
        Abort
    ${EndIf}
FunctionEnd

Section
    !insertmacro WaitUntilAllClosed
    !insertmacro RemoveProgram
    SetOutPath "$INSTDIR"
    File /r "${WORK}\meugui\*"
    WriteUninstaller "${UNINSTALLER}"

    SetOutPath "$DOCUMENTS" ; the shortcut's working folder, where the first Save As starts
    CreateShortcut "$SMPROGRAMS\meugui.lnk" "${WINDOW}"

    WriteRegStr HKCU "${CLASSES}\.meu" "" "${FILE_TYPE}"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}" "" "Influence diagram"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\DefaultIcon" "" "${WINDOW},0"
    WriteRegStr HKCU "${CLASSES}\${FILE_TYPE}\shell\open\command" "" '"${WINDOW}" "%1"'

    WriteRegStr HKCU "${LISTING}" "DisplayName" "meugui"
    WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${LISTING}" "DisplayIcon" "${WINDOW},0"
    WriteRegStr HKCU "${LISTING}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${LISTING}" "UninstallString" '"${UNINSTALLER}"'
    WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${LISTING}" "NoModify" 1
    WriteRegDWORD HKCU "${LISTING}" "NoRepair" 1
    ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
    WriteRegDWORD HKCU "${LISTING}" "EstimatedSize" $0

    ExecWait '"${WINDOW}" --add-to-path'
    !insertmacro TellWindows
SectionEnd

Section "Uninstall"
    !insertmacro WaitUntilAllClosed
    ExecWait '"${WINDOW}" --remove-from-path'
    !insertmacro RemoveProgram
    Delete "${UNINSTALLER}"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\meugui.lnk"

    ReadRegStr $0 HKCU "${CLASSES}\.meu" ""
    ${If} $0 == "${FILE_TYPE}" ; unless another program has since taken the extension
        DeleteRegValue HKCU "${CLASSES}\.meu" ""
        DeleteRegKey /ifempty HKCU "${CLASSES}\.meu"
    ${EndIf}
    DeleteRegKey HKCU "${CLASSES}\${FILE_TYPE}"
    DeleteRegKey HKCU "${LISTING}"
    !insertmacro TellWindows
SectionEnd
